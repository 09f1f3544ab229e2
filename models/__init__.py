"""Records, settings and algorithms. Nothing here touches a network, a database or Prefect."""
