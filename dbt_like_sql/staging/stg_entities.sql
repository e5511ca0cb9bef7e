-- One row for each entity that a source gave.
SELECT source, entity_id, video, track, frame_count, width, height FROM {{ source('entities') }}
