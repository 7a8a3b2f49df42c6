from robustness.cli.main import main

raise SystemExit(main())
