-- Decisions on something that has changed or gone since. `motionatlas review` lists them first.
SELECT source, entity_id, kind, subject_id, status FROM {{ ref('review_status') }} WHERE status <> 'applied'
