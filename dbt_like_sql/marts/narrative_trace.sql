-- From each sentence back to the verdicts, rollouts, crop and frames of its event.
WITH captions AS (
    SELECT source, entity_id, event_index, list(text ORDER BY rollout) AS rollouts
    FROM {{ source('rollouts') }}
    GROUP BY ALL
),
rulings AS (
    SELECT
        source, entity_id, event_index,
        list({'position': position, 'referee': referee, 'winner': winner, 'losers': losers} ORDER BY position) AS verdicts
    FROM {{ ref('stg_verdicts') }}
    GROUP BY ALL
)
SELECT
    source, entity_id, sentence_index, sentences.text, support, event_index, positions,
    verdicts, rollouts,
    CASE WHEN x1 IS NOT NULL THEN [x1, y1, x2, y2] END AS crop,
    frames, strip, video, media
FROM {{ source('narrative_sentences') }} AS sentences
JOIN {{ source('entities') }} USING (source, entity_id)
LEFT JOIN {{ source('crops') }} USING (source, entity_id, event_index)
LEFT JOIN captions USING (source, entity_id, event_index)
LEFT JOIN rulings USING (source, entity_id, event_index)
ORDER BY source, entity_id, sentence_index
