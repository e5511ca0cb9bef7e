-- Rejections, each with its cause: the reason without its file or model, figures and detail, so that like ones group.
SELECT
    source,
    stage,
    item,
    reason,
    regexp_replace(
        split_part(regexp_replace(reason, '^(\w+:\S+|[^:]*[/\\.][^:]*): ((line|row|frame) [^:]*: )*', ''), ': ', 1),
        '\d+(\.\d+)?', 'N', 'g'
    ) AS cause
FROM {{ source('rejections') }}
