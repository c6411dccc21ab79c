from bitwing.cli import main

raise SystemExit(main())
