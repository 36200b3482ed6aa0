"""Making models from recordings. `api` is the way in; `job` says what a method provides."""
