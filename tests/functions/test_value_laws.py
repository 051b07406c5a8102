"""Laws that hold for all values, and the calendar and zones against the standard library."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from pagebolt.values import operators, order
from pagebolt.values.chrono import calendar, durations, zones
from pagebolt.values.chrono.between import between
from pagebolt.values.chrono.parsing import parse_duration, parse_instant
from pagebolt.values.temporal import NANOS_PER_DAY, Date, LocalDateTime, LocalTime, Time
from pagebolt.values.text import format_float, to_text
from pagebolt.values.types import parse_type, value_type

days = st.integers(calendar.MIN_DAY, calendar.MAX_DAY)
seconds = st.integers(-(10**10), 10**11)
nanos = st.integers(0, 999_999_999)
regions = st.sampled_from(["Europe/Stockholm", "America/New_York", "Australia/Lord_Howe"])
instants = st.one_of(
    st.builds(Date, days),
    st.builds(LocalTime, st.integers(0, NANOS_PER_DAY - 1)),
    st.builds(Time, st.integers(0, NANOS_PER_DAY - 1), st.integers(-64800, 64800)),
    st.builds(LocalDateTime, seconds, nanos),
    st.builds(zones.from_utc, seconds, nanos, regions | st.integers(-64800, 64800)),
)
# Few and alike, so that pairs are often equivalent.
scalars = st.sampled_from(
    [None, True, False, 0, 1, 2, 0.0, -0.0, 1.0, 2.0, float("nan"), "", "a", b"\x01", Date(1)]
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(st.lists(values, max_size=8))
def test_order_equivalence_equality_and_comparison_agree(items):
    for a in items:
        for b in items:
            tied = order.sort_key(a) == order.sort_key(b)
            assert tied == (order.group_key(a) == order.group_key(b))
            assert tied or not order.equals(a, b)
            assert order.sort_key(a) < order.sort_key(b) or not order.less(a, b)


@given(scalars, st.lists(values, max_size=4))
def test_membership_is_equality_with_some_element(value, items):
    outcomes = {order.equals(value, item) for item in items}
    assert operators.is_in(value, items) is (
        True if True in outcomes else None if None in outcomes else False
    )


@given(values)
def test_a_value_is_of_its_own_type_as_spelled(value):
    assert parse_type(str(value_type(value))).accepts(value)


@given(st.dates())
def test_the_calendar_is_the_standard_librarys(day):
    number = (day - date(1970, 1, 1)).days
    assert calendar.to_calendar(number) == (day.year, day.month, day.day)
    assert calendar.to_week(number) == tuple(day.isocalendar())


@given(st.integers(calendar.MIN_DAY + 7, calendar.MAX_DAY - 7))
def test_each_way_to_name_a_day_leads_back_to_it(day):
    assert calendar.from_calendar(*calendar.to_calendar(day)) == day
    assert calendar.from_week(*calendar.to_week(day)) == day
    assert calendar.from_quarter(*calendar.to_quarter(day)) == day
    assert calendar.from_ordinal(*calendar.to_ordinal(day)) == day


@given(st.integers(0, 10**11), regions)
def test_offsets_are_the_standard_librarys(second, region):
    value = zones.from_utc(second, 0, region)
    assert (
        value.offset
        == datetime.fromtimestamp(second, UTC).astimezone(ZoneInfo(region)).utcoffset().total_seconds()
    )
    assert zones.from_local(second + value.offset, 0, region, value.offset) == value


@given(instants)
def test_an_instant_is_read_back_from_its_text(value):
    assert parse_instant(type(value), to_text(value), clock=None) == value


@given(st.builds(durations.exact, *[st.integers(-(10**10), 10**10)] * 4))
def test_a_duration_is_read_back_from_its_text(value):
    assert parse_duration(to_text(value)) == value


@given(st.floats(allow_nan=False))
def test_a_float_is_read_back_from_its_text(number):
    assert float(format_float(number)) == number


@given(*[st.builds(LocalDateTime, seconds, nanos)] * 2)
def test_the_duration_between_two_instants_leads_from_one_to_the_other(start, end):
    assert operators.add(start, between(start, end)) == end
