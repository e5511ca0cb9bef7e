-- Every sentence whose support is recorded stands in its narrative.
SELECT source, entity_id, sentence_index
FROM {{ ref('sentence_support') }} AS sentences
LEFT JOIN {{ source('narratives') }} USING (source, entity_id)
WHERE NOT coalesce(contains(narratives.text, sentences.text), false)
