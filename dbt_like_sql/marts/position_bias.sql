-- Which place in the list each referee picks. The options are shuffled, so each share should be a third; a z beyond 2 or
-- -2 suggests a bias.
SELECT
    source,
    referee,
    chr(65 + place::INTEGER) AS option,
    count(*) FILTER (picked_option = place) AS picks,
    picks / count(*) AS share,
    (picks - count(*) / 3) / sqrt(count(*) * 2 / 9) AS z
FROM {{ ref('stg_verdicts') }}, range(3) AS places(place)
WHERE picked_option IS NOT NULL
GROUP BY source, referee, place
ORDER BY source, referee, place
