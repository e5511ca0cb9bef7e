-- Every score. A rank compares only those with the same questions, judge and view; an incomplete score has none.
SELECT
    CASE WHEN complete THEN rank() OVER (
        PARTITION BY benchmark, judge, roles, grounding, frames, variant, total, complete ORDER BY score DESC
    ) END AS rank,
    *
FROM {{ ref('stg_scores') }}
-- A trained checkpoint's paired difference from its base model.
LEFT JOIN (
    SELECT benchmark, checkpoint, grounding, CAST(frames AS INTEGER) AS frames, variant, judge, roles,
        base, gain, gain_low, gain_high
    FROM {{ source('checkpoint_gains') }}
) USING (benchmark, checkpoint, grounding, frames, variant, judge, roles)
ORDER BY benchmark, judge, roles, grounding, frames, variant, rank NULLS LAST, checkpoint
