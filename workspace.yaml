load_from:
  - python_module:
      module_name: motionatlas_dagster.definitions
      location_name: motionatlas
