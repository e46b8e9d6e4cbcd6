from anna.cli import main

raise SystemExit(main())
