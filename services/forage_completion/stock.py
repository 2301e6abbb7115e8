"""Everyday phrases, to tell pictures apart where neither a log nor the documents have words for them."""

_COMMON = """
    a man, a woman, a boy, a girl, a child, two people, a group of people, a dog, a building, a car, trees,
    water, grass, a street, indoors, outdoors, in red, in blue, in green, in yellow, in black, in white,
    in brown, in grey, in pink, in orange, in purple
"""
_OTHERS = """
    a baby, an old man, an old woman, a couple, a family, a crowd, a portrait, a worker, a musician,
    sitting, standing, walking, running, jumping, climbing, swimming, dancing, playing, smiling, eating,
    sleeping, a cat, two dogs, a horse, a cow, a sheep, a bird, a fish, an insect, a wild animal, flowers,
    leaves, a beach, the sea, a lake, a river, a pool, mountains, rocks, a forest, a field, a desert, snow,
    sand, the sky, clouds, a sunset, at night, rain, fire, outer space, a garden, a park, a playground,
    a city, a house, a church, a bridge, a road, a wall, a fence, stairs, a window, a door, a shop, a market,
    a restaurant, a kitchen, an office, a bedroom, a living room, a stage, a stadium, a party, a wedding,
    a bicycle, a motorcycle, a bus, a truck, a train, a boat, an aeroplane, a skateboard, a surfboard, a ball,
    football, basketball, tennis, skiing, a toy, a guitar, a table, a chair, a sofa, a bed, a bench, a lamp,
    a computer, a phone, a camera, a book, a clock, a tool, a machine, a sign, a flag, an umbrella, money,
    a meal, fruit, vegetables, a cake, a drink, a cup, a bottle, a shirt, a t-shirt, a dress, a skirt,
    a jacket, a sweater, a suit, a uniform, trousers, jeans, shorts, swimwear, shoes, sandals, boots, a hat,
    a helmet, glasses, sunglasses, a bag, a backpack, a watch, jewellery, cosmetics, striped, checked, floral,
    wooden, metal, leather, black and white, a close-up, from above, a drawing, a painting, a statue, a map,
    a chart, a logo, a screenshot, handwriting, a printed page
"""

# With their weights, in searches.
STOCK = {
    phrase.strip(): weight
    for phrases, weight in ((_COMMON, 0.3), (_OTHERS, 0.1))
    for phrase in phrases.split(",")
}
