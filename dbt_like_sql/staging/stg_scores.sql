-- The overall score of each checkpoint on each benchmark, under each way of showing and judging that was run.
SELECT
    benchmark, checkpoint, grounding, CAST(frames AS INTEGER) AS frames, variant, judge, roles, terms,
    total, correct, wrong, miss, failed, videos, complete,
    CASE WHEN f1 IS NULL THEN 'accuracy' ELSE 'f1' END AS metric,
    coalesce(f1, accuracy) AS score,
    CASE WHEN f1 IS NULL THEN accuracy_low ELSE f1_low END AS score_low,
    CASE WHEN f1 IS NULL THEN accuracy_high ELSE f1_high END AS score_high,
    accuracy, recall, "precision", weighted_score
FROM {{ source('benchmark_scores') }}
WHERE scope = 'overall'
