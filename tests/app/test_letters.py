from tests.models.test_formulas import DISCLAIMER, letters
from tests.models.topic_streams import Writer
from tests.servers import wait_until


def test_formulas_are_found_by_search_and_have_no_say_in_infer(service):
    writer = Writer()
    texts = letters(writer.texts(range(6), 300, 6)[0])
    stream = service.stream().load([{"text": text} for text in texts])
    assert len(stream.listing("documents", q="confidential recipient")) == sum(DISCLAIMER in text for text in texts)

    def infer(texts):
        return [each["topics"] for each in stream.post("/infer", {"texts": texts})["documents"]]

    fresh = [writer.text(theme, 6) for theme in range(6)]
    wait_until(lambda: len({str(topics) for topics in infer(fresh)}) == 6)
    assert infer([f"Hi team,\n{text}\nCheers,\n{DISCLAIMER}" for text in fresh]) == infer(fresh)
