import numpy as np

from models.topic_ids import match_topics


def leading(*runs):
    return np.concatenate([np.full(count, topic, np.int32) for topic, count in runs])


def test_matching_topics_keep_their_ids_and_others_get_fresh_ones():
    before = leading((7, 50), (3, 50), (9, 10), (5, 10), (4, 10), (0, 30))
    after = leading((1, 50), (2, 35), (3, 15), (4, 30), (5, 30))

    ids = match_topics(before, after, topics=6, last=12, fixed={6: 11})

    # Topic 3 is the smaller part of a split; topic 5 is a theme that had no topic.
    assert ids.public(np.array([0, 1, 2, 3, 5, 6], np.int32)).tolist() == [0, 7, 3, 13, 14, 11]
    assert ids.one(7) == 15
    assert [ids.internal(topic) for topic in (7, 15, 12)] == [1, 7, None]


def test_a_small_topic_does_not_lend_its_id_to_a_large_one_that_swallowed_it():
    before = leading(*((topic, 10) for topic in range(1, 11)))

    assert match_topics(before, leading((1, 100)), topics=1, last=10, fixed={}).one(1) == 11
