-- A model's score at 8, 16 and 32 frames, side by side. Other counts are in the leaderboard.
SELECT benchmark, checkpoint, grounding, variant, judge, metric,
    any_value(score) FILTER (frames = 8) AS at_8,
    any_value(score) FILTER (frames = 16) AS at_16,
    any_value(score) FILTER (frames = 32) AS at_32
FROM {{ ref('stg_complete_scores') }}
WHERE frames IN (8, 16, 32)
GROUP BY ALL
ORDER BY ALL
