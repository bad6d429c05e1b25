from hypothesis import given
from hypothesis import strategies as st

from labkit.wire.sse import sse_data

payloads = st.lists(
    st.text(st.characters(exclude_characters="\r") | st.sampled_from("\n\u2028\x85: ")), max_size=5
)


@given(payloads, st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 9))
def test_events_survive_any_line_ending_and_any_chunking(sent, end, size):
    events = (
        "".join(f"data: {line}{end}" for line in data.split("\n")) + f": ping{end}{end}" for data in sent
    )
    wire = "".join(events) + f"data: cut off{end}"
    assert list(sse_data(wire[start : start + size] for start in range(0, len(wire), size))) == sent
