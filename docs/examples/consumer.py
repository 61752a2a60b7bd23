"""Reads Hopline's topics from their start to their end, and prints each link's clicks as JSON.

Usage: consumer.py BROKER. Needs `pip install confluent-kafka`.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

Message = dict[str, Any]


def read(broker: str, topic: str) -> Iterator[Message]:
    settings = {"group.id": "example", "enable.auto.commit": "false", "enable.partition.eof": "true"}
    consumer = Consumer({"bootstrap.servers": broker, **settings})
    unread = set(consumer.list_topics(topic, timeout=10).topics[topic].partitions)
    consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unread])
    while unread:
        for record in consumer.consume(1000, timeout=0.2):
            if (error := record.error()) is None:
                yield json.loads(record.value() or "")
            elif error.code() == KafkaError._PARTITION_EOF:
                unread -= {record.partition()}
            else:
                raise KafkaException(error)
    consumer.close()


def current(messages: Iterator[Message]) -> list[Message]:
    """Keeps each file's highest generation, and in it each id once."""
    generations: dict[str, int] = {}
    files: dict[str, dict[str, Message]] = {}
    for message in messages:
        file, generation = message["file"], message["generation"]
        if generation > generations.get(file, 0):
            generations[file], files[file] = generation, {}
        if generation == generations[file]:
            files[file][message["id"]] = message
    return [message for kept in files.values() for message in kept.values() if message["type"] != "file"]


def main(broker: str) -> None:
    links: dict[str, Message] = defaultdict(lambda: {"clicks": 0, "countries": Counter()})
    for total in current(read(broker, "hopline.totals")):
        links[f"{total['domain']}/{total['code']}"]["clicks"] += total["clicks"]
    for click in current(read(broker, "hopline.clicks")):
        if not click["bot"]:
            links[f"{click['domain']}/{click['code']}"]["countries"][click["country"]] += click["weight"]
    print(json.dumps(links, indent=2))


if __name__ == "__main__":
    main(sys.argv[1])
