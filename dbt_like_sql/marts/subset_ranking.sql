-- Whether a share of a benchmark's videos ranks the entries as the whole does: Spearman's rho of accuracy over 20
-- seeded draws. A draw on which all entries tie has no rho. It takes three entries under one judge.
WITH by_video AS (
    SELECT j.benchmark, j.judge, s.subset, s.total, concat_ws('|', s.checkpoint, s.grounding, s.frames, s.variant) AS entry,
        j.video, s.accuracy, count(*) AS questions, count(*) FILTER (j.classification = 'correct') AS correct
    FROM {{ source('judgments') }} AS j
    JOIN {{ ref('stg_complete_scores') }} AS s
        ON (j.benchmark, j.checkpoint, j.grounding, CAST(j.frames AS INTEGER), j.variant, j.judge)
        = (s.benchmark, s.checkpoint, s.grounding, s.frames, s.variant, s.judge)
    WHERE s.metric = 'accuracy'
    GROUP BY ALL
),
drawn AS (
    SELECT *
    FROM (SELECT DISTINCT benchmark, subset, total, video FROM by_video),
        range(20) AS draws(draw), (VALUES (0.25::DOUBLE), (0.5), (0.75)) AS shares(share)
    QUALIFY row_number() OVER (PARTITION BY benchmark, subset, total, draw, share ORDER BY md5(concat(draw, '|', video)))
        <= ceil(share * count(*) OVER (PARTITION BY benchmark, subset, total, draw, share))
),
scores AS (
    SELECT benchmark, judge, subset, total, share, draw, entry, accuracy, sum(correct) / sum(questions) AS on_part
    FROM by_video JOIN drawn USING (benchmark, subset, total, video)
    GROUP BY ALL
),
-- Ties share their mean rank.
ranked AS (
    SELECT *,
        rank() OVER by_whole + count(*) OVER by_whole AS whole_rank,
        rank() OVER by_part + count(*) OVER by_part AS part_rank
    FROM scores
    WINDOW
        by_whole AS (PARTITION BY benchmark, judge, subset, total, share, draw ORDER BY accuracy),
        by_part AS (PARTITION BY benchmark, judge, subset, total, share, draw ORDER BY on_part)
),
rhos AS (
    SELECT benchmark, judge, subset, total, share, draw, count(*) AS entries,
        CASE WHEN var_pop(whole_rank) > 0 AND var_pop(part_rank) > 0 THEN corr(whole_rank, part_rank) END AS rho
    FROM ranked
    GROUP BY ALL
    HAVING count(*) >= 3
)
SELECT benchmark, judge, subset, total, share, entries, count(rho) AS draws, avg(rho) AS mean_spearman, min(rho) AS least_spearman
FROM rhos
GROUP BY ALL
ORDER BY benchmark, judge, subset, share
