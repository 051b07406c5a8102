from contextlib import suppress
from datetime import UTC, datetime

import neomodel
from common import ARTICLES, DIMENSIONS, PASSWORD, PASSWORDS, REFUND, SHIPPING, URI, USER, embed
from neomodel import Q, db
from neomodel.semantic_filters import FulltextFilter, VectorFilter
from pytest import raises


class Wrote(neomodel.StructuredRel):
    at = neomodel.DateTimeNeo4jFormatProperty()


class Article(neomodel.StructuredNode):
    text = neomodel.StringProperty(fulltext_index=neomodel.FulltextIndex())
    year = neomodel.IntegerProperty(index=True)
    embedding = neomodel.ArrayProperty(
        neomodel.FloatProperty(), vector_index=neomodel.VectorIndex(dimensions=DIMENSIONS)
    )


class Person(neomodel.StructuredNode):
    name = neomodel.StringProperty(unique_index=True, required=True)
    articles = neomodel.RelationshipTo(Article, "WROTE", model=Wrote)


def names(people):
    return [person.name for person in people.order_by("name")]


db.set_connection(URI.replace("//", f"//{USER}:{PASSWORD}@"))
for _ in range(2):  # The second time, each rule exists already.
    db.install_all_labels()
db.cypher_query("CALL db.awaitIndexes()")

for text, year in ARTICLES.items():
    with db.transaction:
        article = Article(text=text, year=year, embedding=embed(text)).save()
        Person(name=text.split()[0]).save().articles.connect(
            article, {"at": datetime(year, 1, 1, tzinfo=UTC)}
        )
with raises(neomodel.UniqueProperty):
    Person(name="Ada").save()
with suppress(InterruptedError), db.transaction:
    Person(name="Undone").save()
    raise InterruptedError

ada = Person.nodes.get(name="Ada")
assert Person.nodes.bulk_get_or_create({"name": "Ada"}) == [ada]
assert ada.articles.relationship(ada.articles.single()).at == datetime(2021, 1, 1, tzinfo=UTC)
assert names(Person.nodes.filter(Q(name__istartswith="a") | Q(name__regex="G.*e"))) == ["Ada", "Grace"]
assert Person.nodes.filter(articles__year__gt=2022).all()[0][0].name == "Edsger"
assert [article.year for article in Article.nodes.order_by("-year")[1:3]] == [2022, 2021]

nearest = VectorFilter(topk=2, vector_attribute_name="embedding", candidate_vector=embed("ada refund"))
assert [hit.text for hit, _ in Article.nodes.filter(vector_filter=nearest).all()] == [REFUND, SHIPPING]
matching = FulltextFilter(topk=2, fulltext_attribute_name="text", query_string="console")
assert [hit.text for hit, _ in Article.nodes.filter(fulltext_filter=matching).all()] == [PASSWORDS]

ada.articles.disconnect_all()
assert not ada.articles.all()
ada.delete()
assert len(Person.nodes) == 2
db.remove_all_labels()
assert db.list_constraints() == []
db.close_connection()
