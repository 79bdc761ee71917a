from knn_dashboard.cli import main

raise SystemExit(main())
