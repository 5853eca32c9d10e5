mod deep

build: lint deep::lint
    true

lint:
    true
