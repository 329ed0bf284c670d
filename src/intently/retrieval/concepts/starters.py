"""The concepts that every index starts with."""

from intently.store.activity.concepts import Entry

_ANY = "a photo"  # a broad word fits its pictures too faintly to match them, but better than this does

# A name, a prompt, and perhaps the prompt for lacking it.
_STARTERS = (
    ("aerial", "an aerial view from high above", ""),
    ("animals", "a photo of an animal", _ANY),
    ("black and white", "a black and white photo", "a color photo"),
    ("blurred", "a blurry, out of focus photo", "a sharp photo"),
    ("buildings", "a photo of a building", _ANY),
    ("chart", "a chart, graph or diagram", ""),
    ("children", "a photo of a child", _ANY),
    ("city", "a photo of a city street", _ANY),
    ("close-up", "an extreme close-up photo", _ANY),
    ("clothing", "a photo of clothing", _ANY),
    ("crowd", "a crowd of people", _ANY),
    ("document", "a scanned document", ""),
    ("drawing", "a drawing or illustration", "a photograph"),
    ("flowers", "a photo of flowers", _ANY),
    ("food", "a photo of food", _ANY),
    ("forest", "a photo of a forest", _ANY),
    ("indoors", "a photo taken indoors", "a photo taken outdoors"),
    ("landscape", "a photo of a natural landscape", _ANY),
    ("logo", "a logo", ""),
    ("map", "a map", ""),
    ("mountains", "a photo of mountains", _ANY),
    ("night", "a photo taken at night", ""),
    ("outdoors", "a photo taken outdoors", "a photo taken indoors"),
    ("painting", "a painting", ""),
    ("people", "a photo of a person", "a photo of a place, an object or an animal"),
    ("plain background", "a product photo on a plain background", "a photo of a scene"),
    ("portrait", "a portrait of a person's face", _ANY),
    ("screenshot", "a screenshot", ""),
    ("snow", "a photo of snow", ""),
    ("sport", "people playing a sport", _ANY),
    ("sunset", "a photo of a sunset", ""),
    ("text", "a picture with written text", _ANY),
    ("vehicles", "a photo of a vehicle", _ANY),
    ("water", "a photo of the sea, a lake or a river", _ANY),
)

STARTERS = {name: Entry(name, name, prompt, opposite) for name, prompt, opposite in _STARTERS}
