"""The concepts that every index starts with."""

from intently.store.concepts import Entry

# A name, a prompt, and for a quality that most pictures have or lack, the prompt for lacking it.
_STARTERS = (
    ("aerial", "an aerial view from high above", ""),
    ("animals", "a photo of an animal", ""),
    ("black and white", "a black and white photo", "a color photo"),
    ("blurred", "a blurry, out of focus photo", "a sharp photo"),
    ("buildings", "a photo of a building", ""),
    ("chart", "a chart, graph or diagram", ""),
    ("children", "a photo of a child", ""),
    ("city", "a photo of a city street", ""),
    ("close-up", "a close-up photo", "a wide shot from a distance"),
    ("clothing", "a photo of clothing", ""),
    ("crowd", "a crowd of people", ""),
    ("document", "a scanned document", ""),
    ("drawing", "a drawing or illustration", "a photograph"),
    ("flowers", "a photo of flowers", ""),
    ("food", "a photo of food", ""),
    ("forest", "a photo of a forest", ""),
    ("indoors", "a photo taken indoors", "a photo taken outdoors"),
    ("landscape", "a photo of a natural landscape", ""),
    ("logo", "a logo", ""),
    ("map", "a map", ""),
    ("mountains", "a photo of mountains", ""),
    ("night", "a photo taken at night", "a photo taken in daylight"),
    ("outdoors", "a photo taken outdoors", "a photo taken indoors"),
    ("painting", "a painting", ""),
    ("people", "a photo of a person", "a photo of a place, an object or an animal"),
    ("plain background", "a product photo on a plain background", "a photo of a scene"),
    ("portrait", "a portrait of a person's face", ""),
    ("screenshot", "a screenshot", ""),
    ("snow", "a photo of snow", ""),
    ("sport", "people playing a sport", ""),
    ("sunset", "a photo of a sunset", ""),
    ("text", "a picture with written text", "a photo"),
    ("vehicles", "a photo of a vehicle", ""),
    ("water", "a photo of the sea, a lake or a river", ""),
)

STARTERS = {name: Entry(name, name, prompt, opposite) for name, prompt, opposite in _STARTERS}
