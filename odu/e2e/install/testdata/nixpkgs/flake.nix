# Stands in for the parts of nixpkgs that Odu's flake uses, so that it can be
# built offline, outside the sandbox, with this machine's tools. The test writes host.json.
{
  outputs =
    { self }:
    let
      host = builtins.fromJSON (builtins.readFile ./host.json);

      lib = {
        genAttrs = names: f: builtins.listToAttrs (map (name: { inherit name; value = f name; }) names);
        makeBinPath = packages: builtins.concatStringsSep ":" (map (p: "${p}/bin") packages);
      };

      packagesFor =
        system:
        let
          runCommand =
            name: attrs: script:
            derivation (
              attrs
              // {
                inherit name system;
                builder = host.programs.bash;
                PATH = "${lib.makeBinPath (attrs.nativeBuildInputs or [ ])}:/usr/bin:/bin";
                # Nix kills a builder that closes its output, as coreutils do, so bash must end last.
                args = [ "-euc" "${script}\nexit" ];
              }
            );

          program = name: runCommand name { } "install -D ${host.programs.${name}} $out/bin/${name}";
          nothing = name: runCommand name { } "mkdir $out";

          buildGoModule =
            args:
            let
              name = "${args.pname}-${args.version}";
              setUp = ''
                export ${host.goEnv} PATH=${dirOf host.programs.go}:$PATH
                export HOME=$TMPDIR GOPATH=$TMPDIR/go GOTOOLCHAIN=local CGO_ENABLED=${toString args.env.CGO_ENABLED} NIX_SSL_CERT_FILE=
                cp -r ${args.src} source
                chmod -R u+w source
                cd source
              '';
              goModules = runCommand "${name}-go-modules" { outputHashMode = "recursive"; outputHash = args.vendorHash; } ''
                ${setUp}
                ${args.modBuildPhase}
                cp -r vendor $out
              '';
            in
            runCommand name { nativeBuildInputs = args.nativeBuildInputs or [ ]; } ''
              ${setUp}
              export GOFLAGS="-mod=vendor -trimpath" GOPROXY=off GOMODCACHE=$TMPDIR/empty
              cp -r ${goModules} vendor
              ${args.buildPhase or "go install -ldflags='${toString args.ldflags} -buildid=' ./${toString args.subPackages}"}
              ${args.installPhase or "mkdir $out; cp -r $GOPATH/bin $out"}
            ''
            // { inherit (args) meta pname; };
        in
        lib.genAttrs [ "git-lfs" "go" "golangci-lint" "mdbook" "nodejs" "openssh" ] nothing
        // {
          inherit buildGoModule runCommand;
          git = program "git";
          just = program "just";
          mkShell = args: runCommand "shell" { nativeBuildInputs = args.packages; } "mkdir $out";
          makeWrapper = runCommand "make-wrapper" { } "install -D ${./wrapProgram} $out/bin/wrapProgram";
        };
    in
    {
      inherit lib;
      legacyPackages = lib.genAttrs [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ] packagesFor;
    };
}
