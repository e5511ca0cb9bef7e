-- Scores that may be ranked: complete ones, each once. `subset` says which samples were asked; only equals compare.
SELECT *, coalesce(nullif(regexp_extract(variant, 'max_samples=\d+'), ''), 'all') AS subset
FROM {{ ref('stg_scores') }}
WHERE complete
-- The rule for roles moves neither accuracy nor F1.
QUALIFY row_number() OVER (PARTITION BY benchmark, checkpoint, grounding, frames, variant, judge ORDER BY roles DESC) = 1
