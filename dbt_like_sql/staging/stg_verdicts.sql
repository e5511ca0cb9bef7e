-- Each conflict beside its verdict.
SELECT
    source, entity_id, event_index, position,
    conflicts.kind, conflicts.aspect, conflicts.question, conflicts.claim_a, conflicts.claim_b, conflicts.distractor,
    verdicts.referee, verdicts.options, verdicts.picked_option, verdicts.picked, verdicts.winner, verdicts.losers
FROM {{ source('conflicts') }}
JOIN {{ source('verdicts') }} USING (source, entity_id, event_index, position)
