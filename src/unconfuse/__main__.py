from unconfuse.cli import main

raise SystemExit(main())
