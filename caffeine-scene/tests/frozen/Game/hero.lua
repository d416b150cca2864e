return { properties = { speed = 1, greeting = "", target = property.entity() } }
