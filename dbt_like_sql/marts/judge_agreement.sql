-- For each two judges of a benchmark: Spearman's rho between their rankings of the entries that both scored in full,
-- and the share of those entries' questions on which they picked the same option. An entry is a checkpoint in one view.
WITH pairs AS (
    SELECT benchmark, a.subset, checkpoint, grounding, frames, variant,
        a.judge AS first_judge, b.judge AS second_judge, a.score AS first_score, b.score AS second_score
    FROM {{ ref('stg_complete_scores') }} AS a
    JOIN {{ ref('stg_complete_scores') }} AS b USING (benchmark, checkpoint, grounding, frames, variant, total)
    WHERE a.judge < b.judge
),
-- Ties share their mean rank.
ranked AS (
    SELECT *,
        rank() OVER by_first + count(*) OVER by_first AS first_rank,
        rank() OVER by_second + count(*) OVER by_second AS second_rank
    FROM pairs
    WINDOW
        by_first AS (PARTITION BY benchmark, subset, first_judge, second_judge ORDER BY first_score),
        by_second AS (PARTITION BY benchmark, subset, first_judge, second_judge ORDER BY second_score)
),
rankings AS (
    SELECT benchmark, subset, first_judge, second_judge, count(*) AS entries,
        CASE WHEN count(*) >= 3 AND var_pop(first_rank) > 0 AND var_pop(second_rank) > 0
            THEN corr(first_rank, second_rank) END AS spearman
    FROM ranked
    GROUP BY ALL
),
verdicts AS (
    SELECT * REPLACE (CAST(frames AS INTEGER) AS frames) FROM {{ source('judgments') }}
),
picks AS (
    SELECT benchmark, subset, first_judge, second_judge, count(*) AS questions,
        avg(CAST(a.judge_index = b.judge_index AS INTEGER)) AS same_pick
    FROM pairs
    JOIN verdicts AS a USING (benchmark, checkpoint, grounding, frames, variant)
    JOIN verdicts AS b USING (benchmark, checkpoint, grounding, frames, variant, question_id)
    WHERE a.judge = first_judge AND b.judge = second_judge
    GROUP BY ALL
)
SELECT * FROM rankings LEFT JOIN picks USING (benchmark, subset, first_judge, second_judge)
ORDER BY benchmark, subset, first_judge, second_judge
