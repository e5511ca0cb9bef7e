-- Each question's key is one of its value options, and every option has a role.
SELECT source, mcq_id, answer_index, roles
FROM {{ source('mcq_checklists') }}
WHERE roles[answer_index + 1] IS DISTINCT FROM 'value' OR len(roles) <> len(options)
