-- What the rollouts disagree on, or a measurement contradicts, and how often that was settled.
SELECT
    source,
    aspect,
    kind,
    count(*) AS conflicts,
    count(winner) AS settled,
    count(*) FILTER (winner IS NULL) AS left_out
FROM {{ ref('stg_verdicts') }}
GROUP BY ALL
ORDER BY source, conflicts DESC, aspect, kind
