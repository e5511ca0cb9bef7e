-- Every score. A rank compares only those with the same questions, judge and view; an incomplete score has none.
SELECT
    CASE WHEN complete THEN rank() OVER (
        PARTITION BY benchmark, judge, roles, grounding, frames, variant, total, complete ORDER BY score DESC
    ) END AS rank,
    *
FROM {{ ref('stg_scores') }}
ORDER BY benchmark, judge, roles, grounding, frames, variant, rank NULLS LAST, checkpoint
