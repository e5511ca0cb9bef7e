"""People's decisions on narratives, facts and questions, the page on which they are made, and the report."""
