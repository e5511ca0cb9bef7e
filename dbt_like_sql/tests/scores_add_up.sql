-- Each question has one outcome, a score lies within its interval, and only one with no failure is complete.
SELECT *
FROM {{ ref('stg_scores') }}
WHERE (metric = 'accuracy' AND correct + wrong + miss + failed <> total)
    OR complete <> (failed = 0)
    OR score NOT BETWEEN score_low AND score_high
