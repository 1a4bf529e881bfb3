-- A warning about ten or more files, and over half of those in use, describes the study and not
-- a file. It is said once, so that it does not bury the rest.
with used as (
    select distinct path from recordings where status = 'ok'
),

widespread as (
    select severity, code, count(distinct path) as n_files, min(message) as example
    from problem_cases
    semi join used using (path)
    where severity != 'error'
    group by severity, code
    having n_files >= 10 and n_files > (select count(*) / 2 from used)
)

select path, severity, code, message
from problem_cases
anti join widespread using (severity, code)
union all
select
    null,
    severity,
    code,
    format(
        '{:,} of {:,} files, which `problem_cases` lists. For example: {}',
        n_files, (select count(*) from used), example
    )
from widespread
