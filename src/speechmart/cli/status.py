from typing import TYPE_CHECKING

from speechmart.cli.arguments import HERE, StudyArgument
from speechmart.cli.output import print_rows, say
from speechmart.problems import OTHER_ERRORS, WORST_FIRST

if TYPE_CHECKING:
    from speechmart.api import PublishedStudy
    from speechmart.warehouse.layout import Layout

HAS_COMPLETENESS = "from duckdb_tables() where table_name = 'completeness'"
RECEIVED = """
    select
        coalesce(site, if(count(*) over () = 1, 'all', 'none')) as site,
        format('{:,} of {:,}', n_complete, n_participants) as complete_participants,
        format('{:,} of {:,}', sessions_received, sessions_expected) as sessions,
        format('{:,} of {:,}', tasks_received, tasks_expected) as tasks,
        tasks_usable as usable_tasks
    from completeness_by_site order by 1
"""
MISSING = """
    select participant_id, if(len(missing) > 100, missing[:99] || '…', missing) as missing
    from completeness where missing is not null
    order by tasks_expected - tasks_received desc, participant_id limit 10
"""


def summarise(published: "PublishedStudy", with_hint: bool = True) -> None:
    """What is in, and how much was left out."""
    people, sessions, used, excluded, errors, warnings, features = published.connection.execute(f"""
        select
            (select count(*) from participants),
            (select count(*) from sessions),
            (select count(*) from recordings where status = 'ok'),
            (select count(*) from recordings where status = 'excluded'),
            ({OTHER_ERRORS}),
            (select count(*) from problems where severity = 'warning'),
            (select count(*) from feature_catalog)
    """).fetchall()[0]
    say(
        f"Participants: {people:,}. Sessions: {sessions:,}. Recordings: {used:,} used, "
        f"{excluded:,} left out. Features: {features:,}."
    )
    where = " `speechmart status` lists them." if with_hint and errors + warnings + excluded else ""
    say(f"Other files, rows or models left out: {errors:,}. Warnings: {warnings:,}.{where}")
    failed = """
        select table_name, check_name, failure from check_results
        where failure is not null and check_name != 'nothing_left_out'  -- counted above
    """
    for table, check, failure in published.connection.execute(failed).fetchall():
        say(f"Warning: check {check} of {table}: {failure}")


def _show_frozen(layout: "Layout") -> None:
    from speechmart.warehouse.frozen import frozen_names

    if names := frozen_names(layout):
        say(f"Frozen releases: {', '.join(names)}.")
    if names and layout.forgotten.exists():
        from speechmart.warehouse.forget import forgotten_ids
        from speechmart.warehouse.redaction import frozen_holding

        if holding := frozen_holding(layout, forgotten_ids(layout)):
            say(
                f"An erasure is not finished: a forgotten participant is still in "
                f"{', '.join(holding)}. `speechmart forget ID --frozen` erases them there."
            )


def status(study: StudyArgument = HERE) -> None:
    """Show what is in, what is stale, and what was left out and why."""
    from speechmart.api import PublishedStudy
    from speechmart.warehouse.inputs import changes_since_release

    with PublishedStudy(study) as published:

        def show(title: str, query: str) -> None:
            result = published.connection.execute(query)
            if rows := result.fetchall():
                say(f"\n{title}")
                print_rows([column for column, *_ in result.description], rows)

        name, when = published.connection.execute(
            "select study, strftime(published_at, '%Y-%m-%d %H:%M') from release"
        ).fetchall()[0]
        say(f"{name}, published {when} UTC")
        summarise(published, with_hint=False)
        if changes := changes_since_release(published.layout):
            say("\nStale; `speechmart run` brings it up to date:")
            for line in changes.in_words():
                say(f"  {line}")
        else:
            say("Up to date.")
        _show_frozen(published.layout)
        show(
            "Feature sets",
            "select feature_set, count(*) as recordings, max(n_features) as features "
            "from recording_features group by all order by all",
        )
        if published.connection.execute(HAS_COMPLETENESS).fetchall():  # Older releases lack it.
            show("Received, of what is expected", RECEIVED)
            show("Still missing (the `completeness` table has them all)", MISSING)
        show(
            "Recordings left out (the `recordings` table has them all)",
            "select excluded_reason as reason, count(*) as recordings, min(path) as such_as "
            "from recordings where status = 'excluded' group by all order by 2 desc, 1 limit 20",
        )
        show(
            "Problems, with an example of each (the `problems` table has them all)",
            "select severity, code, count(*) as count, "
            "min(concat_ws(': ', path, message)) as such_as from problems group by 1, 2 "
            f"order by {WORST_FIRST}",
        )
