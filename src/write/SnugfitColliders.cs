// Adds the colliders of a snugfit .unity.json file to the selected model.
// Select the model's root in the hierarchy, then choose Tools > snugfit > Add Colliders.

using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

public static class SnugfitColliders
{
    const string Prefix = "snugfit ";

    [Serializable]
    public class Model { public Part[] parts; }

    [Serializable]
    public class Part
    {
        public string name;
        public int node; // -1 unless the part is a bone
        public Vector3 position; // in the model's space
        public Quaternion rotation;
        public Shape[] colliders;
        public Body body; // its mass is zero unless the part moves
    }

    [Serializable]
    public class Body
    {
        public float mass;
        public Vector3 position; // of the centre of mass, in the part's space
        public Quaternion rotation; // of the principal axes
        public Vector3 moments;
    }

    [Serializable]
    public class Shape
    {
        public string type;
        public Vector3 position; // in the part's space
        public Quaternion rotation;
        public float radius;
        public float height;
        public Vector3 size;
        public Vector3[] vertices;
        public int[] triangles;
    }

    [MenuItem("Tools/snugfit/Add Colliders")]
    public static void AddToSelection()
    {
        if (Selection.activeTransform == null)
        {
            Debug.LogError("snugfit: select the model's root in the hierarchy first.");
            return;
        }
        string path = EditorUtility.OpenFilePanel("snugfit colliders", "Assets", "json");
        if (path.Length > 0) Add(Selection.activeTransform, JsonUtility.FromJson<Model>(File.ReadAllText(path)));
    }

    // Replaces the colliders of an earlier run.
    public static void Add(Transform root, Model model)
    {
        Transform[] all = root.GetComponentsInChildren<Transform>(true);
        Transform[] earlier = all.Where(t => t != root && t.name.StartsWith(Prefix) && t.GetComponent<Collider>() != null).ToArray();
        float scale = root.lossyScale.x;
        foreach (Part part in model.parts)
        {
            Transform bone = part.node < 0 ? null : all.FirstOrDefault(t => t.name == part.name || t.name == "Node-" + part.node);
            if (part.node >= 0 && bone == null) Debug.LogWarning("snugfit: no bone is called " + part.name + "; its colliders stay on the root.");
            Vector3 origin = bone != null ? bone.position : root.position + root.rotation * (part.position * scale);
            Quaternion turn = bone != null ? bone.rotation : root.rotation * part.rotation;
            Transform owner = bone != null ? bone : root;
            if (part.body != null && part.body.mass > 0)
            {
                if (model.parts.Length > 1) owner = ObjectOf(part, root, all);
                AddBody(owner, part.body, origin, turn, scale);
            }
            foreach (Shape shape in part.colliders)
            {
                // Placed in the world first, so that parenting cancels whatever scale the armature has.
                var child = new GameObject(Prefix + part.name + " " + shape.type);
                child.transform.position = origin + turn * (shape.position * scale);
                child.transform.rotation = turn * shape.rotation;
                child.transform.localScale = Vector3.one * scale;
                child.transform.SetParent(owner, true);
                AddCollider(child, shape);
                Undo.RegisterCreatedObjectUndo(child, "Add colliders");
            }
        }
        foreach (Transform old in earlier) Undo.DestroyObjectImmediate(old.gameObject);
    }

    // Each of several moving parts needs an object of its own.
    static Transform ObjectOf(Part part, Transform root, Transform[] all)
    {
        Transform found = all.FirstOrDefault(t => t != root && t.name == part.name);
        if (found != null) return found;
        var added = new GameObject(part.name);
        added.transform.SetParent(root, false);
        Undo.RegisterCreatedObjectUndo(added, "Add colliders");
        return added.transform;
    }

    // A Rigidbody's centre of mass follows its object's position and rotation, but not its scale.
    static void AddBody(Transform owner, Body body, Vector3 origin, Quaternion turn, float scale)
    {
        Rigidbody rigid = owner.GetComponent<Rigidbody>();
        if (rigid == null) rigid = Undo.AddComponent<Rigidbody>(owner.gameObject);
        Quaternion toOwner = Quaternion.Inverse(owner.rotation);
        rigid.mass = body.mass;
        rigid.centerOfMass = toOwner * (origin + turn * (body.position * scale) - owner.position);
        rigid.inertiaTensor = body.moments * (scale * scale);
        rigid.inertiaTensorRotation = toOwner * turn * body.rotation;
    }

    static void AddCollider(GameObject child, Shape shape)
    {
        switch (shape.type)
        {
            case "sphere":
                child.AddComponent<SphereCollider>().radius = shape.radius;
                break;
            case "capsule":
                var capsule = child.AddComponent<CapsuleCollider>();
                capsule.direction = 1; // y
                capsule.radius = shape.radius;
                capsule.height = shape.height;
                break;
            case "box":
                child.AddComponent<BoxCollider>().size = shape.size;
                break;
            case "hull":
                var hull = child.AddComponent<MeshCollider>();
                hull.convex = true;
                hull.sharedMesh = new Mesh { vertices = shape.vertices, triangles = shape.triangles };
                break;
        }
    }
}
