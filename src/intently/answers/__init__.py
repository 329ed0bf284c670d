"""From a question to its answer: the first stage, a method, and then a page, senses or an export."""
