-- The replies that today's tables rest on, each counted once, whichever run paid for it. usd is null where a price is unknown.
SELECT
    source,
    stage,
    model,
    count(*) AS calls,
    sum(input_tokens)::BIGINT AS input_tokens,
    sum(cache_read_tokens)::BIGINT AS cache_read_tokens,
    sum(output_tokens)::BIGINT AS output_tokens,
    CASE WHEN count(usd) = count(*) THEN sum(usd) END AS usd
FROM (SELECT DISTINCT ON (source, stage, key) * FROM {{ source('calls') }})
GROUP BY source, stage, model
ORDER BY source, stage, model
