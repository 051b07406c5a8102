from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RetrieveRequest(_message.Message):
    __slots__ = ("database", "request")
    class RequestEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    DATABASE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    database: str
    request: _containers.MessageMap[str, Value]
    def __init__(self, database: _Optional[str] = ..., request: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Page(_message.Message):
    __slots__ = ("results", "returned", "withheld", "position", "qid", "page_qid", "has_more", "expires_at", "completion", "collection_exhausted", "ranked_pool_exhausted", "total", "eligible_count", "ranked_count", "discovered", "mode", "order", "revision", "approximate", "search_method", "fallback_triggered", "fallback_reason", "released")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    RETURNED_FIELD_NUMBER: _ClassVar[int]
    WITHHELD_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QID_FIELD_NUMBER: _ClassVar[int]
    PAGE_QID_FIELD_NUMBER: _ClassVar[int]
    HAS_MORE_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    COMPLETION_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_EXHAUSTED_FIELD_NUMBER: _ClassVar[int]
    RANKED_POOL_EXHAUSTED_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    RANKED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DISCOVERED_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    APPROXIMATE_FIELD_NUMBER: _ClassVar[int]
    SEARCH_METHOD_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_TRIGGERED_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_REASON_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Hit]
    returned: int
    withheld: int
    position: int
    qid: str
    page_qid: str
    has_more: bool
    expires_at: str
    completion: str
    collection_exhausted: bool
    ranked_pool_exhausted: bool
    total: int
    eligible_count: int
    ranked_count: int
    discovered: int
    mode: str
    order: str
    revision: int
    approximate: bool
    search_method: str
    fallback_triggered: bool
    fallback_reason: str
    released: bool
    def __init__(self, results: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., returned: _Optional[int] = ..., withheld: _Optional[int] = ..., position: _Optional[int] = ..., qid: _Optional[str] = ..., page_qid: _Optional[str] = ..., has_more: _Optional[bool] = ..., expires_at: _Optional[str] = ..., completion: _Optional[str] = ..., collection_exhausted: _Optional[bool] = ..., ranked_pool_exhausted: _Optional[bool] = ..., total: _Optional[int] = ..., eligible_count: _Optional[int] = ..., ranked_count: _Optional[int] = ..., discovered: _Optional[int] = ..., mode: _Optional[str] = ..., order: _Optional[str] = ..., revision: _Optional[int] = ..., approximate: _Optional[bool] = ..., search_method: _Optional[str] = ..., fallback_triggered: _Optional[bool] = ..., fallback_reason: _Optional[str] = ..., released: _Optional[bool] = ...) -> None: ...

class Hit(_message.Message):
    __slots__ = ("node", "score", "revision", "phase", "rrf_score", "vector_rank", "bm25_rank", "rerank_score", "group_key", "passages", "passage_count", "matches", "citation")
    class CitationEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    NODE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    RRF_SCORE_FIELD_NUMBER: _ClassVar[int]
    VECTOR_RANK_FIELD_NUMBER: _ClassVar[int]
    BM25_RANK_FIELD_NUMBER: _ClassVar[int]
    RERANK_SCORE_FIELD_NUMBER: _ClassVar[int]
    GROUP_KEY_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    PASSAGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    MATCHES_FIELD_NUMBER: _ClassVar[int]
    CITATION_FIELD_NUMBER: _ClassVar[int]
    node: Node
    score: float
    revision: int
    phase: str
    rrf_score: float
    vector_rank: int
    bm25_rank: int
    rerank_score: float
    group_key: Value
    passages: _containers.RepeatedCompositeFieldContainer[Hit]
    passage_count: int
    matches: _containers.RepeatedCompositeFieldContainer[Match]
    citation: _containers.MessageMap[str, Value]
    def __init__(self, node: _Optional[_Union[Node, _Mapping]] = ..., score: _Optional[float] = ..., revision: _Optional[int] = ..., phase: _Optional[str] = ..., rrf_score: _Optional[float] = ..., vector_rank: _Optional[int] = ..., bm25_rank: _Optional[int] = ..., rerank_score: _Optional[float] = ..., group_key: _Optional[_Union[Value, _Mapping]] = ..., passages: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., passage_count: _Optional[int] = ..., matches: _Optional[_Iterable[_Union[Match, _Mapping]]] = ..., citation: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("element_id", "labels", "properties")
    class PropertiesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    ELEMENT_ID_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    PROPERTIES_FIELD_NUMBER: _ClassVar[int]
    element_id: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    properties: _containers.MessageMap[str, Value]
    def __init__(self, element_id: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ..., properties: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("property", "start", "end", "term", "index")
    PROPERTY_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    property: str
    start: int
    end: int
    term: str
    index: int
    def __init__(self, property: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., term: _Optional[str] = ..., index: _Optional[int] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("bool_value", "integer_value", "float_value", "string_value", "bytes_value", "list_value", "map_value", "literal_value", "float_list")
    BOOL_VALUE_FIELD_NUMBER: _ClassVar[int]
    INTEGER_VALUE_FIELD_NUMBER: _ClassVar[int]
    FLOAT_VALUE_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    BYTES_VALUE_FIELD_NUMBER: _ClassVar[int]
    LIST_VALUE_FIELD_NUMBER: _ClassVar[int]
    MAP_VALUE_FIELD_NUMBER: _ClassVar[int]
    LITERAL_VALUE_FIELD_NUMBER: _ClassVar[int]
    FLOAT_LIST_FIELD_NUMBER: _ClassVar[int]
    bool_value: bool
    integer_value: int
    float_value: float
    string_value: str
    bytes_value: bytes
    list_value: ListValue
    map_value: MapValue
    literal_value: Literal
    float_list: FloatList
    def __init__(self, bool_value: _Optional[bool] = ..., integer_value: _Optional[int] = ..., float_value: _Optional[float] = ..., string_value: _Optional[str] = ..., bytes_value: _Optional[bytes] = ..., list_value: _Optional[_Union[ListValue, _Mapping]] = ..., map_value: _Optional[_Union[MapValue, _Mapping]] = ..., literal_value: _Optional[_Union[Literal, _Mapping]] = ..., float_list: _Optional[_Union[FloatList, _Mapping]] = ...) -> None: ...

class ListValue(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class MapValue(_message.Message):
    __slots__ = ("entries",)
    class EntriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.MessageMap[str, Value]
    def __init__(self, entries: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class FloatList(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class Literal(_message.Message):
    __slots__ = ("type", "text")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    type: str
    text: str
    def __init__(self, type: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...
