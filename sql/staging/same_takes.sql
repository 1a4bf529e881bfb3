-- Landmarks of one take differ in a few of their 64 bits, so some stretch of 20 bits is equal.
-- Joining on those stretches finds the few pairs worth comparing, and where they line up.
with members as (
    select
        recording_id,
        participant_id,
        audio_hash,
        content_key,
        row_number() over (partition by audio_hash order by recording_id) as place
    from recordings
    inner join recording_readings using (recording_id)
    where modality = 'audio' and audio_hash is not null
),

takes as materialized (
    select audio_hash, content_key, row_number() over (order by audio_hash) as take
    from members
    where place = 1
),

landmarks as materialized (
    select take, time_ms, hash, count(*) over (partition by take) as n_landmarks
    from audio_landmarks
    inner join takes using (content_key)
),

stretches as materialized (
    select take, time_ms, hash, (shift << 20) + ((hash >> shift) & 1048575)::integer as stretch
    from landmarks
    cross join (values (0), (15), (29), (44)) as shifts (shift)
    -- A stretch that is this common is a beep or a hum, and would pair everything.
    qualify count(*) over (partition by stretch) <= 200
),

-- Cutting a pause out of one copy moves the rest, so a pair may line up in several places.
candidates as (
    select
        one.take,
        other.take as other_take,
        min((bit_count(xor(one.hash, other.hash)), other.time_ms - one.time_ms))[2] as offset_ms
    from stretches as one
    inner join stretches as other using (stretch)
    where one.take < other.take and bit_count(xor(one.hash, other.hash)) <= 14
    group by one.take, other.take, (other.time_ms - one.time_ms + 25) // 50
    having count(distinct one.time_ms) >= 2
),

expected as (
    select *, time_ms + offset_ms + slack_ms as other_time_ms
    from candidates
    inner join landmarks using (take)
    cross join range(-6, 7) as slack (slack_ms)
),

-- Unrelated landmarks differ in about 32 bits, and two takes of one word can share two or three.
alike as (
    select
        expected.take,
        other_take,
        expected.time_ms,
        bit_count(xor(expected.hash, other.hash)) as n_bits,
        least(expected.n_landmarks, other.n_landmarks) as n_possible,
        count(*) over lined_up as n_alike
    from expected
    inner join landmarks as other on other.take = other_take and other.time_ms = other_time_ms
    where n_bits <= 18
    window lined_up as (partition by expected.take, other_take, offset_ms)
    qualify sum(18 - n_bits) over lined_up >= 60
),

-- Most of the shorter recording is alike, as after a codec, or a third is all but identical.
matches as (
    select take, other_take
    from alike
    group by all
    having
        max(n_alike) >= 0.75 * min(n_possible)
        or count(distinct time_ms) filter (n_bits <= 4) >= 0.35 * min(n_possible)
),

links as (
    select one.audio_hash, other.audio_hash as other_hash
    from matches
    inner join takes as one using (take)
    inner join takes as other on other.take = other_take
    union all
    select audio_hash, audio_hash from members where place = 2
),

linked as (
    select recording_id, participant_id, audio_hash, other_hash
    from members
    inner join links using (audio_hash)
),

pairs as (
    select linked.recording_id as one, other.recording_id as other, linked.audio_hash = other_hash as is_exact
    from linked
    inner join members as other on other.audio_hash = other_hash and other.place <= 20
    union
    select linked.recording_id, other.recording_id, linked.audio_hash = other_hash
    from linked
    inner join members as other
        on other.audio_hash = other_hash and other.participant_id = linked.participant_id
)

select one as recording_id, other as other_recording_id, is_exact from pairs where one != other
union
select other, one, is_exact from pairs where one != other
