-- A verdict that picked the distractor has no winner.
SELECT source, entity_id, event_index, position
FROM {{ ref('stg_verdicts') }}
WHERE picked = 'distractor' AND winner IS NOT NULL
