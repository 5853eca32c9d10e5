build:
    true

lint:
    true
