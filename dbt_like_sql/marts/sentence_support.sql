-- Each sentence of each narrative, with what it rests on: a measurement, a verdict, both rollouts, or none of them.
SELECT source, entity_id, sentence_index, event_index, support, text
FROM {{ source('narrative_sentences') }}
ORDER BY source, entity_id, sentence_index
