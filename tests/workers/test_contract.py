"""Tests of one process, as they are, on two workers. docs/workers.md has the command that runs them all."""

# ruff: noqa: F401
from accounts.test_databases import (
    test_a_replaced_database_is_empty_ends_its_transactions_and_frees_its_folder,
)
from durability.test_histories import (
    test_deleting_nodes_while_others_link_to_them,
    test_list_appends,
    test_merging_and_deleting_one_key_and_one_relationship,
    test_transfers_that_the_client_computes,
)
from guards.test_side_doors import test_metadata_cannot_spoil_an_admins_view_of_transactions
from retrieve.test_paging import (
    test_a_page_has_every_field,
    test_concurrent_readers_and_writers_leave_each_stream_whole,
    test_dropping_the_database_ends_its_streams,
    test_dropping_the_searched_index_ends_a_stream,
    test_every_qid_can_be_pulled_again_from_anywhere,
    test_groups_page_like_rows_and_keep_their_passages,
    test_identical_starts_are_two_streams_and_discard_frees_one,
    test_start_in_a_transaction_uses_its_snapshot_and_survives_its_rollback,
    test_start_sees_every_acknowledged_write,
)
from retrieve.test_tenants import test_a_qid_is_bound_to_its_tenant_and_subject
from transactions.test_conflicts import (
    test_a_second_writer_waits_its_turn_and_sees_the_first,
    test_concurrent_merges_under_a_constraint_make_one_node_and_one_relationship,
    test_concurrent_schema_commands_all_succeed,
    test_eight_clients_increment_one_counter,
    test_the_loser_of_a_unique_value_is_told_so,
    test_transfers_in_opposite_orders_keep_the_total,
)
from transactions.test_isolation import (
    test_an_acknowledged_write_is_seen_at_once_by_a_new_session,
    test_bookmarks_carry_across_sessions_and_databases,
)
from transactions.test_stopping import (
    test_a_client_that_vanishes_mid_write_blocks_nobody,
    test_a_running_statement_is_shown_and_terminated_while_others_are_served,
    test_only_an_admin_sees_or_ends_the_transactions_of_others,
)
