-- A crop shows only frames of its own event. It also fails while the crops are older than the events.
SELECT source, entity_id, event_index
FROM {{ source('crops') }}
JOIN {{ source('events') }} USING (source, entity_id, event_index)
WHERE list_min(frames) < start_frame OR list_max(frames) >= end_frame
