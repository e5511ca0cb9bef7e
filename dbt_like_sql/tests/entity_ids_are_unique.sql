-- No two entities of a source share an id.
SELECT source, entity_id, count(*) AS entities
FROM {{ source('entities') }}
GROUP BY ALL
HAVING count(*) > 1
