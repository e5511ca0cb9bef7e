-- What each source's checklist asks about, and where its keys came from.
SELECT
    source,
    aspect,
    key_origin,
    count(*) AS questions,
    count(*) / sum(count(*)) OVER (PARTITION BY source) AS share,
    count(*) FILTER (review IN ('accepted', 'edited')) AS reviewed
FROM {{ source('mcq_checklists') }}
GROUP BY source, aspect, key_origin
ORDER BY source, aspect, key_origin
