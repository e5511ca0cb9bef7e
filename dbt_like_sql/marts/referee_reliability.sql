-- How often each referee picks the distractor. One who guesses does so a third of the time, and is lucky twice as often,
-- so informed_share estimates the verdicts that were not guesses.
SELECT
    source,
    referee,
    count(*) AS verdicts,
    count(*) FILTER (picked = 'distractor') AS distractor_picks,
    distractor_picks / verdicts AS distractor_rate,
    greatest(0, 1 - 3 * distractor_rate) AS informed_share,
    count(*) FILTER (picked = 'a') / nullif(verdicts - distractor_picks, 0) AS first_rollout_wins
FROM {{ ref('stg_verdicts') }}
WHERE picked_option IS NOT NULL
GROUP BY source, referee
ORDER BY source, referee
