// Page through a search in cypher-shell. Load articles.cypher first.
// At the prompt you would copy the qid from one answer into the next call. A script keeps it in a parameter.

// START
:param page => COLLECT { CALL db.retrieve({query: 'password', n: 3}) YIELD page RETURN page {.qid, titles: [hit IN page.results | hit.node.title]} }[0];
UNWIND $page.titles AS first_page RETURN first_page;

// PULL
CALL db.retrieve({qid: $page.qid}) YIELD page
UNWIND page.results AS hit RETURN hit.node.title AS second_page;

// A qid is never used up. The same one again, with a larger page, gives all the rest.
CALL db.retrieve({qid: $page.qid, n: 100}) YIELD page
UNWIND page.results AS hit RETURN hit.node.title AS the_rest;

// DISCARD
CALL db.retrieve({qid: $page.qid, discard: true}) YIELD page RETURN page.released;
