"""Some tests of one server, as they are, on three. docs/cluster.md has the command that runs them all."""

# ruff: noqa: F401
from durability.test_histories import (
    test_list_appends,
    test_merging_and_deleting_one_key_and_one_relationship,
)
from retrieve.test_paging import (
    test_a_page_has_every_field,
    test_dropping_the_database_ends_its_streams,
    test_every_qid_can_be_pulled_again_from_anywhere,
    test_groups_page_like_rows_and_keep_their_passages,
    test_identical_starts_are_two_streams_and_discard_frees_one,
    test_start_in_a_transaction_uses_its_snapshot_and_survives_its_rollback,
)
from transactions.test_conflicts import (
    test_a_second_writer_waits_its_turn_and_sees_the_first,
    test_concurrent_merges_under_a_constraint_make_one_node_and_one_relationship,
    test_concurrent_schema_commands_all_succeed,
    test_the_loser_of_a_unique_value_is_told_so,
)
from transactions.test_isolation import (
    test_a_bookmark_that_was_never_issued_is_refused,
    test_an_acknowledged_write_is_seen_at_once_by_a_new_session,
    test_bookmarks_carry_across_sessions_and_databases,
)
from transactions.test_stopping import (
    test_a_running_statement_is_shown_and_terminated_while_others_are_served,
)
